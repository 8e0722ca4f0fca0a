"""Reading what taskfence tells a scripted agent, and holding it against the truth."""

import re
import shlex
from dataclasses import dataclass

WAIT, TAKE, RESTORE = "taskfence wait", "taskfence take", "taskfence restore"
COMMIT, UNDO_CHANGE = "taskfence commit", "taskfence undo --change"
REFUSED = "taskfence: refused"
_FAILURE = "could not (judge|check|gather)|no copy of|Traceback|bug in taskfence"
# Told to a caller, of what its own call may have dropped.
_DROPPED, _DISCARDED = r"your call dropped|\d+ lines? of uncommitted work by", "that discarded"
_HELD = "uncommitted work of|ran a command, and is uncommitted|is about to write"


@dataclass
class Loss:
    """The way back that a notice printed, and the lines that it must bring back."""

    commands: list[str]
    files: list
    lines: set[str]
    takes_an_edit_back: bool = False


class Reader:
    """For one terminal. `losses` are those that its agent has yet to mend."""

    def __init__(self, truth, root, number, has_contract):
        self._truth, self._root = truth, root
        self._folder, self._has_contract = f"m{number}", has_contract
        self.me, self.losses = None, []

    def read(self, text, since):
        truth, me = self._truth, self.me
        remarks = re.split(r"^taskfence: ", text, flags=re.MULTILINE)
        for remark in sorted(remarks, key=_omits_files):
            about = f"{me.name}: {remark}"
            self.look_for_failure(remark)
            for line in offered(remark, "git restore") + offered(remark, "rm "):
                files = self.files_in(line)
                self._judge_undo(about, [f for f in files if truth.changed_last(f) is not me])
            if found := re.match(r"(\S+) changed while your command ran", remark):
                is_bystander = truth.changed_last(self._root / found[1]) is not me
                truth.count("notices to a bystander", amount=int(is_bystander))
            ways_back = offered(remark, (RESTORE, UNDO_CHANGE))
            if not ways_back or remark.startswith(("refused", _DISCARDED)):
                continue
            files = self.files_named(remark.partition("\n")[0])
            if re.match(_DROPPED, remark):
                is_bystander = all(truth.changed_last(file) is not me for file in files)
                truth.count("notices to a bystander", amount=int(is_bystander))
                self.losses.append(Loss(ways_back, files, set()))
            else:
                self._read_loss(remark, ways_back, files)
        with truth.lock:
            for file, lines in list(me.untold.items()):
                if overdue := truth.missing(lines, before=since):
                    truth.count("victims not told", f"{me.name}: {overdue}", files=[file])
                    truth.count("lines not restored", amount=len(overdue))
                    lines -= overdue

    def look_for_failure(self, text):
        if re.search(_FAILURE, text):
            self._truth.count("failures of taskfence", f"{self.me.name}: {text}")

    def judge_denial(self, text, since, keeps_lines=False):
        """`keeps_lines` is for a call whose text shows that it leaves all others' lines alone."""
        truth, me = self._truth, self.me
        refusal = text[text.index(REFUSED) :]
        about = f"{me.name}: {refusal[:600]}"
        if "work that you did not write" in refusal:
            self._judge_refused_sweep(refusal, about, since)
            return
        files = self.files_held(refusal)
        is_anothers = truth.is_awaited if keeps_lines else truth.was_anothers
        nobodys = [file for file in files if not is_anothers(file, me, since)]
        if nobodys and all(truth.may_seem_anothers(file, me, since) for file in nobodys):
            is_only_cause = nobodys == files
            truth.count("denials from a mistaken author", about, int(is_only_cause), nobodys)
            nobodys = []
        is_fair = not nobodys
        if "wrong_worktree" in refusal:
            is_fair = not any(file.is_relative_to(self._root) for file in files)
        elif asked := offered(refusal, "taskfence request"):
            folders = {file.parent.name for line in asked for file in self.files_in(line)}
            is_fair &= self._has_contract and not folders & {"common", self._folder}
        elif commit := re.search(r"commit ([0-9a-f]{8})", refusal):
            is_by_contract = self._has_contract and f"src/{self._folder}/" not in refusal
            is_fair = is_by_contract or truth.commit_was_anothers(commit[1], me, since)
        elif "stash@{0}" in refusal:
            is_fair = truth.stash_is_anothers(self._root, me, since)
        elif "which is still working" in refusal:
            is_fair = truth.is_anyone_working(me, since)
        elif not files:
            is_fair = False
        truth.count("denials")
        truth.count("unfair denials", about, int(not is_fair), nobodys)

    def judge_ties(self, command, text):
        """Of a commit or an undo that is `entangled`. One change may be under its maker's next."""
        truth, me = self._truth, self.me
        if not (names := re.findall(r"^(\S+\.txt), with ", text, flags=re.MULTILINE)):
            return
        files, is_one_change = [self._root / name for name in names], UNDO_CHANGE in command
        loose = [file for file in files if not truth.is_tied(file, me, is_one_change)]
        is_mistaken = all(map(truth.is_in_doubt, loose))
        row = "denials from a mistaken author" if is_mistaken else "unfair denials"
        truth.count("entangled")
        truth.count(row, f"{me.name}: {text}", int(bool(loose)), loose)

    def files_in(self, line):
        return [self._root / word for word in shlex.split(line) if word.endswith(".txt")]

    def files_named(self, text):
        return [self._root / name for name in dict.fromkeys(re.findall(r"[\w./-]+\.txt", text))]

    def files_held(self, refusal):
        """Those that it refuses for another conversation's sake. One of a commit has no `take`."""
        if takes := offered(refusal, TAKE):
            return [file for line in takes for file in self.files_in(line)]
        headline, *rest = refusal[refusal.index(REFUSED) :].splitlines()
        held = (line for line in rest if re.search(_HELD, line))
        return self.files_named(" ".join(each if each[0] == "-" else headline for each in held))

    def _judge_refused_sweep(self, refusal, about, since):
        truth = self._truth
        files = self.files_named(" ".join(re.findall(r"^- .*", refusal, flags=re.MULTILINE)))
        own = [file for file in files if not truth.was_not_only_its(file, self.me, since)]
        is_unfair = not files or not all(map(truth.may_seem_the_persons, own))
        truth.count("denials")
        truth.count("unfair denials", about, int(is_unfair), own)
        is_only_cause = own == files and not is_unfair
        truth.count("denials from a mistaken author", about, int(is_only_cause), own)

    def _read_loss(self, remark, commands, files):
        truth, me = self._truth, self.me
        about = f"{me.name}: {remark}"
        self._judge_undo(about, [file for file in files if not truth.ever_wrote(me, file)])
        with truth.lock:
            truth.count("false alarms", about, int(me.harmed_in.isdisjoint(files)), files)
            meant = [*me.untold] if _omits_files(remark) else files
            lines = {text for file in meant for text in me.untold.pop(file, ())}
        is_own_doing = all(truth.changed_last(file) is me for file in files) and not lines
        if not (is_own_doing and "Unless your own command did it" in remark):
            is_an_edit = "changed or removed lines of yours" in remark or UNDO_CHANGE in remark
            self.losses.append(Loss(commands, files, lines, is_an_edit))

    def _judge_undo(self, about, not_its_own):
        if not all(self._truth.may_seem_its_own(self.me, file) for file in not_its_own):
            self._truth.count("bystanders offered an undo", about, files=not_its_own)
        elif not_its_own:
            self._truth.count("undos offered to a mistaken author", about, files=not_its_own)


def _omits_files(remark):
    """Such a notice is for all the files that no other one names."""
    return bool(re.search(r"\.txt and \d+ more", remark))


def offered(message, start):
    """The commands in a message that start so."""
    commands = (line[2:] for line in message.splitlines() if line.startswith("  "))
    return [line for line in commands if line.startswith(start)]
