# The recipe that won the study in docs/results.md. To use it for your own model or suite, write `extends: default`.
format: 1
extends: demo

suite:
  extends: held_out_24
  free_replies: 2
  seen_families:
    history: [narrative, narrative, paragraph, bullets, table, markdown, csv, json, json_lines, pairs, labelled,
              transcript, dashes, parentheses, by_column, tight, paths, bold, braces, sql, squares]
    detail: [brief, brief, full]
    question: [keys, options, shape, either, menu, numbered, array, slash, stars, between, braced]
    paraphrase: [original, formal, casual, terse, lab, story, coach, first_person, matrix, business, plain, theory,
                 referee, survey, cosy, grim, poem, ship, kitchen, chat]

rows: {count: 2400, persona_share: 0.3, word_noise: 0.25}

train:
  whiten: true
  contrast: 0.8
  format_weight: 0.02
  lora: {r: 16, lora_alpha: 32, target_modules: '.*layers\.([89]|\d\d+)\..*_proj'}
  trl: {learning_rate: 2e-3, adam_beta1: 0.8}
