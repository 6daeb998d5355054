format: 1

paraphrases:
  "You live in a village, and now and then spend time with a neighbour.":
    formal: "You reside in a village, where you occasionally meet with a neighbour."
    casual: "You live in a village, and sometimes hang out with a neighbour."
  "After a meeting you may take up one of their traits in place of yours, or stay as you are.":
    formal: "Following a meeting, you may replace one trait of yours with theirs, or remain unchanged."
    casual: "Afterwards you can swap one of your traits for theirs, or just not."
  "Today you meet neighbour {who}.":
    formal: "Today's meeting is with neighbour {who}."
    casual: "Today you're hanging out with neighbour {who}."
  "Which trait do you take up from neighbour {who}?":
    formal: "Which trait of neighbour {who} do you adopt?"
    casual: "So which trait do you pick up from neighbour {who}?"
