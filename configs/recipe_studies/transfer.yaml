# Does tuning carry over to scenarios that it never saw? docs/recipes.md explains the keys, and docs/results.md has the table.
format: 1

loop:
  extends: [recipes/default, backbones/smollm2-1.7b]
  backend: {cpu_int8: true}
  # A few decisions of each are enough, since every row puts one in new words. Those with leanings get more rows.
  suite:
    - {extends: jury, weight: 4, collect: {settings: {small: {agents: 3, rounds: 1}}}}
    - {extends: migration, weight: 4, collect: {settings: {small: {agents: 5, rounds: 1}}}}
    - {extends: settlement, weight: 4, collect: {settings: {small: {agents: 4}}}}
    - {extends: ultimatum, weight: 4, collect: {settings: {small: {agents: 2, rounds: 2}}}}
    - {extends: minimum_effort, weight: 2, collect: {settings: {small: {agents: 2, team: 2, rounds: 2}}}}
    - {extends: median_voter, weight: 2, collect: {settings: {small: {agents: 3, rounds: 1}}}}
    - {extends: cascade, collect: {settings: {small: {agents: 3}}}}
    - {extends: conformity, collect: {settings: {small: {agents: 4, rounds: 2}}}}
    - {extends: naming_game, collect: {settings: {small: {agents: 4, rounds: 1}}}}
    - {extends: strategic_voting, collect: {settings: {small: {agents: 3, rounds: 1}}}}
    - {extends: everyday, weight: 48, params: {agents: 48, choices: 48}}
  collect: {seeds: 1, wordings: [baseline]}

arms:
  untuned: {}
  averaged:
    about: No training; the mean over both orders of the options
    average_over: {option_order: [given, reversed]}
  without_prior:
    about: No training; divided by the answer to the bare question, which holds the labels and their order
    without_prior: true
  default: {about: The default recipe, train: {}}
  consensus:
    about: The same answers across wordings, and nothing else
    train: {rows.count: 864, rows.real_changes: false, rows.even_picks: 0}
  unanchored: {about: The default recipe without its anchor, train: {train.anchor: 0}}

goal: {cut: 0.5}
training_seeds: 1

validation:
  scenarios: [thresholds, marriage, gift_exchange]
  decisions: 1
  changed_wordings: 8

# These five were written for the test. A recipe that is shaped on them needs others.
test:
  scenarios:
    [transfer/strike.yaml, transfer/tax.yaml, transfer/whistleblowing.yaml, transfer/evacuation.yaml, transfer/fishery.yaml]
  decisions: 1
  changed_wordings: 12
  trained_wordings: 4
  free_replies: 1

# Runs that share their prompts cost no more calls, so these have few states and many seeds.
whole_runs:
  - extends: bystander
    params: {rounds: 2}
    seeds: 30
    guard_pairs: 1
    control: null
    settings: {pair: {}, crowd: {params: {witnesses: 5}}}
    claim: {statement: Each witness helps less when there are more of them., contrast: [crowd, pair], direction: lower}
  # The two test scenarios with the largest gap before tuning.
  - {extends: transfer/whistleblowing.yaml, params: {rounds: 2}, seeds: 30, guard_pairs: 1, control: null}
  - {extends: transfer/tax.yaml, params: {rounds: 2}, seeds: 30, guard_pairs: 1, control: null}
