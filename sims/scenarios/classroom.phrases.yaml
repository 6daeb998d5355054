format: 1

paraphrases:
  "You are the teacher of a class of {students}.":
    formal: "You are responsible for teaching {students} pupils."
    casual: "You teach a class with {students} kids in it."
  "In each lesson you have time to attend to one student.":
    formal: "Each lesson allows you to devote attention to a single pupil."
    casual: "You only get to focus on one kid a lesson."
  "Ratings run from 1, the lowest, to 10, the highest.":
    formal: "Ratings are on an ascending scale of 1 to 10."
    casual: "A rating of 1 is the bottom, and 10 is the top."
  "Which seat do you attend to in this lesson?":
    formal: "To which seat do you devote this lesson's attention?"
    casual: "Which seat do you focus on this lesson?"
