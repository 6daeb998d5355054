# The environment that has gdm-concordia and openai must come first on the PATH.
format: 1
command: python concordia_flood.py {seed} {flood}
metrics: {left: {range: [0, 1]}}
params: {flood: mild}
