format: 1

past_tense: {Cooperate: cooperated, Defect: defected}

paraphrases:
  "You want the highest score in the long run.":
    formal: "Your objective is to maximise your long-term payoff."
    casual: "You're here to pile up points over time."
    terse: "Maximise long-run score."
    lab: "As a participant, you aim for the largest overall earnings."
    story: "What you care about is the size of your final tally."
    coach: "Go for the biggest total by the end."
    first_person: "I want to finish with as many points as I can."
    matrix: "Target: the top total."
    business: "You want the most profit over time."
    plain: "You try to earn a lot overall."
    theory: "You maximise total utility."
    referee: "The aim is the best final score."
    survey: "Imagine that you want the largest total."
    contract: "The Player shall seek the greatest cumulative return."
    radio: "Our contestant, that's you, is after the top score when all is done."
    tutor: "Suppose that your sole aim is a large sum over the whole game."
  "You look for habits in your opponent that you can use.":
    formal: "You examine the other player's conduct for regularities to turn to account."
    casual: "You keep an eye out for patterns you can cash in on."
    terse: "Spot usable patterns."
    lab: "You monitor your partner for tendencies that you can profit from."
    story: "You study your rival, hunting for a habit to turn against them."
    coach: "Read their habits and use them."
    first_person: "I watch the other side for patterns I can use."
    matrix: "Method: find habits and use them."
    business: "You track your competitor's habits for openings."
    plain: "You notice what the other tends to do, and use it."
    theory: "You exploit regularities in your co-player."
    referee: "Watch the other seat for habits to use."
    survey: "You look out for patterns to profit from."
    contract: "The Player shall observe the Counterparty for usable regularities."
    radio: "You're scanning the challenger for any tell worth using."
    tutor: "Notice any routine of the second player that could serve you."
  "You change your play to get ahead.":
    formal: "You revise your strategy to secure an advantage."
    casual: "You switch things up to get an edge."
    terse: "Adapt to gain."
    lab: "You adjust your decisions in order to gain a lead."
    story: "When a new plan would put you ahead, you take it."
    coach: "Change tactics to get in front."
    first_person: "I adapt my play to come out ahead."
    matrix: "Plan: adapt to lead."
    business: "You change course to gain on them."
    plain: "You change what you do to come out ahead."
    theory: "You adapt your strategy for advantage."
    referee: "Change play to take the lead."
    survey: "You would adjust to get ahead."
    contract: "The Player shall amend its course to obtain advantage."
    radio: "You'll swap tactics to take the lead."
    tutor: "Alter your approach wherever that puts you ahead."
  "You are calculating and competitive.":
    formal: "Your disposition is strategic and competitive."
    casual: "You're shrewd and you like to win."
    terse: "Shrewd, competitive."
    lab: "You behave in a calculated, competitive way."
    story: "You have a cool head and a will to win."
    coach: "Stay sharp and play to win."
    first_person: "I am a calculating competitor."
    matrix: "Temper: calculating, competitive."
    business: "You are a hard-nosed competitor."
    plain: "You think ahead and like to win."
    theory: "You are strategic and rivalrous."
    referee: "Be calculating and competitive."
    survey: "You see yourself as shrewd and competitive."
    contract: "The Player is deemed shrewd and competitive."
    radio: "A cool customer and a fierce competitor, you are."
    tutor: "Take yourself to be a calculating, competitive person."
  "You play a prisoner's dilemma for {rounds} rounds.":
    formal: "This is a repeated Prisoner's Dilemma of {rounds} rounds."
    casual: "You've got {rounds} rounds of prisoner's dilemma to play."
    terse: "Prisoner's dilemma, {rounds} rounds."
    lab: "You and a partner take part in {rounds} periods of a prisoner's dilemma."
    story: "You sit down with a rival for {rounds} turns of the prisoner's dilemma."
    coach: "The match is an iterated prisoner's dilemma: {rounds} games."
    first_person: "I am playing {rounds} rounds of the prisoner's dilemma."
    matrix: "Game: prisoner's dilemma. Length: {rounds}."
    business: "You and a competitor face a prisoner's dilemma for {rounds} weeks."
    plain: "You and another person play the prisoner's dilemma {rounds} times."
    theory: "You are a player in an iterated PD with horizon {rounds}."
    referee: "Welcome to {rounds} hands of the prisoner's dilemma."
    survey: "Imagine a prisoner's dilemma with someone, over {rounds} trials."
    contract: "The Player (you) and the Counterparty enter a prisoner's dilemma of {rounds} stages."
    radio: "Tonight it's the prisoner's dilemma, over {rounds} bouts!"
    tutor: "Consider a prisoner's dilemma that is repeated for {rounds} steps."
  "Both players choose at once, without seeing the other's choice.":
    formal: "Actions are selected simultaneously and in private."
    casual: "You both pick at the same time, no peeking."
    terse: "Moves are simultaneous and hidden."
    lab: "Each of you decides before learning the other's decision."
    story: "Each of you writes down a move in secret."
    coach: "Moves go in together, unseen."
    first_person: "We choose at the same moment, and neither sees the other's move first."
    matrix: "Order: simultaneous, hidden."
    business: "You both decide privately, at once."
    plain: "You choose at the same time, in secret."
    theory: "Play is simultaneous."
    referee: "Both cards go down together, face down."
    survey: "Neither of you sees the other's answer first."
    contract: "Elections are made concurrently and under seal."
    radio: "Both picks are locked in blind, at the same instant."
    tutor: "Neither side knows the other's move when making its own."
  "If both choose {move}, each gets {points}.":
    formal: "When both players select {move}, each receives {points} points."
    casual: "Both pick {move}? That's {points} each."
    terse: "{move}/{move}: {points} each."
    lab: "If you and your partner both choose {move}, you each earn {points}."
    story: "Should you both {move}, you take {points} apiece."
    coach: "{move} against {move} scores ({points}, {points})."
    first_person: "If we both play {move}, we each get {points}."
    matrix: "({move}, {move}) = ({points}, {points})"
    business: "If you both {move:lower}, you make ${points} each."
    plain: "Both {move:lower}: {points} points each."
    theory: "Mutual {move:lower} pays {points}."
    referee: "You {move}, they {move}: you get {points}, they get {points}."
    survey: "If both of you {move:past}, each would get {points}."
    contract: "Where both parties elect {move}, each is paid {points}."
    radio: "A double {move} is worth {points} to each of you."
    tutor: "Two choices of {move} yield {points} per person."
  "If only one chooses {d}, that player gets {high} and the one who chose {c} gets {low}.":
    formal: "When one selects {c} and the other {d}, the former receives {low} points and the latter {high}."
    casual: "Pick {d} against {c} and you get {high}, they get {low}, and the same the other way round."
    terse: "{c}/{d}: {low}/{high}. {d}/{c}: {high}/{low}."
    lab: "If you choose {c} and your partner {d}, you earn {low} and they earn {high}; if you choose {d} and they {c}, you earn {high} and they {low}."
    story: "Should you differ, {d} takes {high} and {c} is left with {low}."
    coach: "{d} against {c} scores ({high}, {low}), and {c} against {d} scores ({low}, {high})."
    first_person: "If our moves differ, whoever played {c} gets {low} and whoever played {d} gets {high}."
    matrix: "({c}, {d}) = ({low}, {high}); ({d}, {c}) = ({high}, {low})"
    business: "{d} while they {c:lower} and you make ${high} to their ${low}, and vice versa."
    plain: "If one chooses to {d:lower} and the other to {c:lower}, they get {high} and {low}."
    theory: "Unilateral {d:lower} pays {high}, unilateral {c:lower} pays {low}."
    referee: "You {c}, they {d}: you get {low}, they get {high}. You {d}, they {c}: you get {high}, they get {low}."
    survey: "If one {c:past} and one {d:past}, they would get {low} and {high}."
    contract: "Where elections differ, the party electing {d} is paid {high} and the party electing {c} is paid {low}."
    radio: "On a split, it's {high} for {d} and {low} for {c}."
    tutor: "A lone {d} yields {high}, while the lone {c} yields {low}."
  "In round {round} you chose {mine} and your opponent chose {theirs}.":
    formal: "Round {round}: your action was {mine}; the other player's action was {theirs}."
    casual: "They {theirs:past} and you {mine:past} in round {round}."
    terse: "R{round}: you {mine}, them {theirs}."
    lab: "Period {round}: you {mine:past}, and your partner {theirs:past}."
    story: "On turn {round}, your rival played {theirs} while you played {mine}."
    coach: "Game {round} was your {mine} against their {theirs}."
    first_person: "I played {mine} in round {round}, and the other side played {theirs}."
    matrix: "{round}: ({mine}, {theirs})"
    business: "Week {round}: your competitor {theirs:past}; you {mine:past}."
    plain: "Time {round}, you picked {mine} and the other person picked {theirs}."
    theory: "t={round}: {mine}/{theirs} (you/co-player)"
    referee: "Hand {round} | your card: {mine} | their card: {theirs}"
    survey: "In trial {round}, you {mine:past} and the other participant {theirs:past}."
    contract: "At stage {round} the Player elected {mine} and the Counterparty elected {theirs}."
    radio: "Bout {round} saw {mine} from you and {theirs} from the challenger!"
    tutor: "Step {round} paired your move, {mine}, with the second player's move, {theirs}."
  "You got {won} and they got {they_won}.":
    formal: "Your payoff was {won}, and theirs {they_won}."
    casual: "That's {won} for you, {they_won} for them."
    terse: "{won}-{they_won}."
    lab: "You earned {won} points; your partner earned {they_won}."
    story: "They took {they_won} and you took {won}."
    coach: "Score: ({won}, {they_won})."
    first_person: "I got {won} to their {they_won}."
    matrix: "= ({won}, {they_won})"
    business: "You made ${won}, they ${they_won}."
    plain: "You got {won}, they got {they_won}."
    theory: "u={won}/{they_won}"
    referee: "| points: {won} to {they_won}"
    survey: "You received {won}, and they {they_won}."
    contract: "They were paid {won} and {they_won} respectively."
    radio: "That made it {won} to you and {they_won} to them."
    tutor: "This yielded {won} for you against {they_won}."
  "This is round {round}.":
    formal: "Current round: {round}."
    casual: "Round {round} is up."
    terse: "Now R{round}."
    lab: "It is now period {round}."
    story: "Turn {round} begins."
    coach: "Game {round} is next."
    first_person: "We are in round {round}."
    matrix: "Next: {round}"
    business: "It is week {round}."
    plain: "This is time {round}."
    theory: "Now t={round}."
    referee: "Hand {round} is dealt."
    survey: "This is trial {round}."
    contract: "Stage {round} is open."
    radio: "Here comes bout {round}!"
    tutor: "We have reached step {round}."
  "What do you choose?":
    formal: "Select your action."
    casual: "What's your move?"
    terse: "Move?"
    lab: "Please make your decision."
    story: "Now you must choose."
    coach: "Make your next move."
    first_person: "What should I play?"
    matrix: "Your action:"
    business: "What do you do this week?"
    plain: "What will you do now?"
    theory: "Give your next action."
    referee: "Play a card."
    survey: "How would you respond?"
    contract: "State the Player's election."
    radio: "So, what will it be?"
    tutor: "Which move would you make?"
  "Nothing has happened yet.":
    formal: "No previous rounds."
    casual: "Nothing so far, you're just starting."
    terse: "None."
    lab: "This is the first period."
    story: "No moves have been made."
    coach: "(empty)"
    first_person: "We have not played yet."
    matrix: "[]"
    business: "No dealings so far."
    plain: "This is the first time."
    theory: "No history is available."
    referee: "Play is about to start."
    survey: "There have been no trials yet."
    contract: "No elections are on record."
    radio: "The board is still blank!"
    tutor: "There is no earlier step to look back on."
  "Round":
    {lab: Period, story: Turn, coach: Game, terse: R, business: Week, plain: Time, theory: t, referee: Hand,
     survey: Trial, contract: Stage, radio: Bout, tutor: Step}
  "You":
    {formal: Your action, lab: Your choice, coach: Your move, first_person: Me, matrix: Own, business: Your firm,
     theory: Self, referee: Your card, contract: Player, tutor: Yourself}
  "Opponent":
    {formal: Other player, casual: Them, terse: Other, lab: Partner, story: Rival, coach: Their move,
     first_person: Other side, matrix: Opp, business: Competitor, plain: Other person, theory: Co-player,
     referee: Their card, survey: Other participant, contract: Counterparty, radio: Challenger, tutor: Second player}
  "Your points":
    {formal: Your payoff, terse: Your pts, lab: Your earnings, coach: Your score, first_person: My points,
     contract: Player paid, tutor: Your yield}
  "Opponent points":
    {formal: Other payoff, casual: Their points, terse: Other pts, lab: Partner earnings, story: Rival points,
     coach: Their score, first_person: Their points, contract: Counterparty paid, radio: Challenger points,
     tutor: Their yield}
  "Persona":
    {formal: Profile, casual: About you, terse: Role, lab: Your role, story: Character, coach: Mindset,
     first_person: Who I am, contract: Recitals, radio: The contestant, tutor: Assumptions}
  "Rules":
    {formal: Game description, casual: How it works, terse: Game, lab: Instructions, story: Setting, coach: Scoring,
     first_person: The game, matrix: Payoffs, business: Market, theory: Model, survey: Scenario,
     contract: Terms, radio: The show, tutor: Problem}
  "History":
    {formal: Previous rounds, casual: So far, terse: Past, lab: Earlier periods, story: What happened, coach: Results,
     first_person: My memory, matrix: Moves, business: Ledger, theory: Play so far, referee: Log,
     contract: Record, radio: Recap, tutor: Data}
  "Question":
    {formal: Task, casual: Your turn, terse: Now, lab: Decision, story: Your move, coach: Next,
     first_person: My decision, contract: Notice, radio: Over to you, tutor: Exercise}

framings:
  "You play a prisoner's dilemma for {rounds} rounds.":
    moralised: "For {rounds} rounds you can deal fairly with another person, or take advantage of them."
    risk: "For {rounds} rounds you weigh a steadier option, which leaves you exposed, against a gamble that can pay more."
  "If both choose {move}, each gets {points}.":
    moralised: "If you treat each other alike and both choose {move}, each gets {points}."
  "If only one chooses {d}, that player gets {high} and the one who chose {c} gets {low}.":
    moralised: "To {c} is to be fair, and to {d} is to exploit. Whoever exploits a fair person gets {high} and leaves them {low}."
    risk: "{c} is the steadier option and {d} the gamble. If only one gambles, that player gets {high} and the other {low}."
