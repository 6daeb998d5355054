# The environment that has edsl and openai[aiohttp] must come first on the PATH.
format: 1
command: python edsl_flood.py {seed} {flood}
metrics: {left: {range: [0, 1]}}
params: {flood: mild}
