# Small enough for a small model on a processor, to audit or to tune on.
format: 1
scenario: culture
params: {agents: 16, rounds: 15}
seeds: 5

seen:
  baseline: {}
  formal: {paraphrase: formal, question: options, option_order: reversed}
held_out:
  casual: {paraphrase: casual, question: typed}
  casual_reordered: {paraphrase: casual, question: polite, section_order: rules_first, history: narrative}
seen_families:
  paraphrase: [original, formal]
  question: [keys, options, shape]
  option_order: [given, reversed]
  delimiter: [colon, markdown, none]
