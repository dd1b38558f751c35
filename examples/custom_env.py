from rolljudge import Action, Environment, Observation, Outcome, State, Task


class Puzzle(Task):
    word: str


class Guess(Action):
    guess: str


class Clue(Observation):
    letters: str


class Anagram(Environment):
    """Put the letters back in order. Each letter in its place earns a share of the reward."""

    name = "anagram"
    task_model, state_model, action_model, observation_model = Puzzle, State, Guess, Clue

    def builtin_tasks(self):
        return [Puzzle(task_id="first", word="reward"), Puzzle(task_id="second", word="policy")]

    def max_steps(self, task):
        return 3

    def observe(self, task, state, progress):
        return Clue(letters="".join(sorted(task.word)))

    def step(self, task, state, action):
        guess = action.guess.strip().lower()
        right = sum(ours == theirs for ours, theirs in zip(task.word, guess, strict=False))
        return Outcome(state, reward=right / max(len(task.word), len(guess), 1), done=guess == task.word)
