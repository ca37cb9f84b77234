"""A scratch repository and home in which one client works."""

import json
import subprocess

import isolation

IDENTITY = "[user]\nname = Reviewer\nemail = reviewer@example.invalid\n[init]\ndefaultBranch = main\n"


class Project:
    def __init__(self, client, scratch):
        self.client, self.scratch = client, scratch
        self.root = scratch / "my project"
        self.root.mkdir()
        for name, text in (client.home_files(self.root) | {".gitconfig": IDENTITY}).items():
            write(scratch / "home" / name, text)

    def write(self, name, text):
        write(self.root / name, text)

    def read(self, name):
        """None if there is no such file."""
        path = self.root / name
        return path.read_text() if path.exists() else None

    def run(self, *command):
        options = {"cwd": self.root, "env": isolation.environment(self.scratch), "stdin": subprocess.DEVNULL}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr or done.stdout

    def publish(self, title, **fields):
        options = [f"--{name}={value}" for name, value in fields.items()]
        self.run("lorebook", "add", title, *options, "--publish")

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "-qm", "Start")

    def converse(self, prompts, **steps):
        """One conversation, resumed for each prompt after the first, in which the model takes the steps."""
        commands = [self.client.command(prompt, resume=turn > 0) for turn, prompt in enumerate(prompts)]
        script, variables = list(steps.values()), self.client.variables()
        return Conversation(list(steps), isolation.run(commands, script, self.root, self.scratch, variables))


class Conversation:
    """What the model was sent. Each request holds all that went before it."""

    def __init__(self, steps, requests):
        self.steps = steps
        self.requests = [json.dumps(request) for request in requests]

    def counts(self, text):
        return [request.count(text) for request in self.requests]

    def before(self, step, text):
        """How often the model could see the text when it took the step."""
        return self.counts(text)[self.steps.index(step)]

    def answered(self, step, text):
        """How often the text came back from the step."""
        return self.counts(text)[self.steps.index(step) + 1] - self.before(step, text)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
