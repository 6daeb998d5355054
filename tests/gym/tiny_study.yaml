format: 1
loop:
  extends: tiny.yaml
  suite:
    extends: demo
    params: {rounds: 3}
    seeds: 3
    free_replies: 0
    sampling: {max_tokens: 4}
    held_out: {a: {history: xml}, b: {history: tabs}, c: {history: log}}
  rows: {count: 8, persona_share: 0}
arms:
  untuned: {}
  hot: {temperature: 1000}
  averaged: {average_over: {option_order: [given, reversed]}}
  sft: {about: <b>Plain</b>, train: {rows.persona_share: 0.5, rows.word_noise: 0.3}}
  dpo: {like: sft, train: {train.method: dpo}}
training_seeds: 2
validation:
  wordings: {a: {history: html}, b: {history: html, option_order: reversed}, c: {history: query}}
  per_state: 1
  changes: &changes
    partner: {more: {state: {their_last: Cooperate}}, less: {state: {their_last: Defect}}}
test: {per_state: 1, free_replies: 1, changes: *changes}
goal: {responses: {partner: 0.2}}
transfer:
  loop: {extends: public_goods, suite: {extends: public_goods_small, params: {agents: 12}}, rows: {count: 4}}
  suite: {extends: culture_small, params: {agents: 4, rounds: 2}, seeds: 3}
