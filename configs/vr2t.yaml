# VR2T on the prisoner's dilemma, for a processor. --model, --judge and --set suite=NAME replace its parts.
format: 1
extends: [recipes/vr2t, backbones/smollm2-135m]
suite: demo
