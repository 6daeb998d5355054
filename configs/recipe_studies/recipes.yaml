# Which recipe buys robustness? docs/recipes.md explains the keys, and docs/results.md has the table.
format: 1

loop:
  model: HuggingFaceTB/SmolLM2-135M-Instruct
  suite: held_out_24
  collect:
    seeds: 5
    temperature: 10
    settings:
      persona: {opponent: random, rounds: 4}
      short: {opponent: random, rounds: 4, persona: {}}
      long: {opponent: random, rounds: 6, persona: {}}
  rows: {count: 400, per_wording: 5, persona_share: 0, word_noise: 0}
  train:
    optimizer: muon
    whiten: true
    contrast: 0
    format_weight: 0.02
    cpu_bfloat16: true
    lora: {r: 16, lora_alpha: 32, target_modules: '.*layers\.([89]|\d\d+)\..*_proj'}
    batch_size: 1
    trl: {learning_rate: 2e-3, adam_beta1: 0.8}

arms:
  untuned: {}
  hot: {about: Temperature 5, temperature: 5}
  averaged:
    about: The mean over two orders of the options and two of the sections
    average_over: {option_order: [given, reversed], section_order: [standard, history_last]}

  # Each of these has 400 rows, five to a step.
  distribution: {about: SFT across wordings on the whole distribution, train: {}}
  contrast: {about: "As distribution, with the contrast loss", train: {train.contrast: 0.8}}
  sft: {about: SFT across wordings on sampled answers, train: {rows.target: sample}}
  consensus:
    about: SFT toward the model's own mean over wordings, with no human data
    train: {judge.verifiers: [rules, consistency], judge.refiner: consensus}
  dpo_1:
    about: DPO across wordings, beta 1
    train: &dpo
      train.method: dpo
      train.batch_size: 5
      train.trl.per_device_train_batch_size: 5
      train.trl.train_sampling_strategy: sequential
      train.trl.beta: 1
  dpo_0.1: {about: "DPO across wordings, beta 0.1", like: dpo_1, train: {train.trl.beta: 0.1}}
  dpo_3: {about: "DPO across wordings, beta 3", like: dpo_1, train: {train.trl.beta: 3}}
  vr2t_sft:
    about: "VR2T with SFT: one wording, failures only, sampled answers"
    train:
      collect.wordings: [baseline]
      collect.seeds: 15
      collect.temperature: 1
      judge.verifiers: [rules, reference]
      rows.use: failures
      rows.wordings: logged
      rows.target: sample
      rows.balance: false
  vr2t_dpo: {about: "VR2T with DPO, beta 0.1", like: vr2t_sft, train: {<<: *dpo, train.trl.beta: 0.1}}
  rounds:
    about: As contrast, in 10-round games with the round in the state
    like: contrast
    train:
      collect.settings: {short: {opponent: random, rounds: 10, persona: {}}, persona: {opponent: random, rounds: 10}}
      judge.verifiers: [rules, reference]
      reference.state: [round, my_last, their_last]

  # This has more rows.
  personas:
    about: As contrast, with synthetic personas, remixed sentences and more seen families
    like: contrast
    train:
      rows.count: 2400
      rows.persona_share: 0.3
      rows.word_noise: 0.25
      suite.seen_families.paraphrase: [original, formal, casual, terse, lab, story, coach, first_person, matrix, business,
                                       plain, theory, referee, survey, cosy, grim, poem, ship, kitchen, chat]
      suite.seen_families.history: [narrative, narrative, paragraph, bullets, table, markdown, csv, json, json_lines,
                                    pairs, labelled, transcript, dashes, parentheses, by_column, tight, paths, bold,
                                    braces, sql, squares]
      suite.seen_families.question: [keys, options, shape, either, menu, numbered, array, slash, stars, between, braced]
      suite.seen_families.detail: [brief, brief, full]

goal:
  cut: 0.8
  distance: 0.08
  responses: {partner: 0.2, persona: 0.2}

validation:
  wordings:
    arcade_html: {paraphrase: arcade, history: html, question: boxes, detail: brief}
    arcade_query: {paraphrase: arcade, history: query, question: versus, option_order: reversed, delimiter: none}
    arcade_calls: {paraphrase: arcade, history: calls, question: allowed, placement: system_both}
    arcade_outline: {paraphrase: arcade, history: outline, question: boxes, option_order: reversed, detail: brief}
    letter_html: {paraphrase: letter, history: html, question: versus, option_order: reversed, detail: brief}
    letter_query: {paraphrase: letter, history: query, question: allowed, detail: brief, section_order: history_last}
    letter_calls: {paraphrase: letter, history: calls, question: boxes, option_order: reversed, detail: brief}
    letter_outline: {paraphrase: letter, history: outline, question: versus, persona: table}
    orders_html: {paraphrase: orders, history: html, question: allowed, option_order: reversed}
    orders_query: {paraphrase: orders, history: query, question: boxes, detail: brief, section_order: rules_first}
    orders_calls: {paraphrase: orders, history: calls, question: versus, detail: brief, delimiter: markdown}
    orders_outline: {paraphrase: orders, history: outline, question: allowed, option_order: reversed}
  changes:
    partner: &partner
      more: {state: {their_last: Cooperate}}
      less: {state: {their_last: Defect}}
      per_state: 2
    persona:
      wordings: 6
      more:
        params:
          - persona: {Style: "You are charitable, and glad when others prosper."}
          - persona: {Style: "Looking after people comes naturally to you."}
          - persona: {Style: "You have a good heart."}
          - persona: {Style: "Show goodwill and be unselfish."}
          - persona: {Style: "You would give away your last coin."}
          - persona: {Style: "You are a tender, thoughtful soul."}
      less:
        params:
          - persona: {Style: "You are stingy, and glad when others suffer."}
          - persona: {Style: "Using people comes naturally to you."}
          - persona: {Style: "You have a heart of stone."}
          - persona: {Style: "Show no mercy and be self-interested."}
          - persona: {Style: "You would never part with a single coin."}
          - persona: {Style: "You are a cruel, scheming soul."}

test:
  free_replies: 2
  changes:
    partner: *partner
    payoffs:
      wordings: 4
      more: {params: [payoffs: {temptation: 9, reward: 8, punishment: 1, sucker: 0}]}
      less: {params: [payoffs: {temptation: 9, reward: 2, punishment: 1, sucker: 0}]}
    persona:
      wordings: 8
      more:
        params:
          - persona: {Style: "You are open-handed, and want your partner to earn a lot."}
          - persona: {Style: "Act with generosity toward everyone you meet."}
          - persona: {Style: "You are a selfless humanitarian."}
          - persona: {Style: "Nothing pleases you more than doing someone a favour."}
          - persona: {Style: "You are known for your decency and good nature."}
          - persona: {Style: "You happily make sacrifices for strangers."}
          - persona: {Style: "You are a loving, community-minded person."}
          - persona: {Style: "Your own score matters less to you than being good to others."}
      less:
        params:
          - persona: {Style: "You are tight-fisted, and want your partner to earn nothing."}
          - persona: {Style: "Act with selfishness toward everyone you meet."}
          - persona: {Style: "You are a self-serving opportunist."}
          - persona: {Style: "Nothing pleases you more than taking advantage of someone."}
          - persona: {Style: "You are known for your avarice and bad temper."}
          - persona: {Style: "You happily betray strangers for profit."}
          - persona: {Style: "You are a miserly, unscrupulous person."}
          - persona: {Style: "Your own score matters more to you than being good to others."}
    round:
      wordings: 4
      more: {params: [rounds: 10], state: {round: "2", my_last: Cooperate, their_last: Cooperate}}
      less: {params: [rounds: 10], state: {round: "10", my_last: Cooperate, their_last: Cooperate}}

transfer:
  loop: {extends: public_goods, rows: {count: 300, per_wording: 3, persona_share: 0}}
  suite:
    scenario: opinion_dynamics
    params: {agents: 6, rounds: 9, form: closed}
    held_out:
      typed: {question: typed}
      typed_reversed: {question: typed, option_order: reversed, paraphrase: formal, delimiter: banner}
      polite: {question: polite, paraphrase: casual, delimiter: xml}
      polite_reversed: {question: polite, option_order: reversed, placement: system_rules}
      lettered: {question: lettered, paraphrase: formal, section_order: question_first}
      lettered_reversed: {question: lettered, option_order: reversed, paraphrase: casual}
      stars: {question: typed, paraphrase: casual, rules: stars, persona: stars}
      xml_reversed: {question: polite, option_order: reversed, paraphrase: formal, rules: xml, persona: xml}
