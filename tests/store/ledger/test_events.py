from taskfence.git.checkout import require_checkout
from taskfence.store.ledger import events
from taskfence.store.transactions import transact

LEDGER = "refs/taskfence/ledger"


def record(repo, *actions, task="", **details):
    def decide(draft):
        for action in actions:
            draft.record(action, "lead", task, **details)

    transact(require_checkout(str(repo.path)), decide)
    return repo.rev(LEDGER)


def logged(repo, *flags):
    return [event["action"] for event in repo.json("log", *flags)["events"]]


def test_a_transaction_keeps_every_event_in_order(shop):
    first = record(shop, "a")
    second = record(shop, "b", "c", "d")
    third = record(shop, "e", "f")
    assert logged(shop) == list("abcdef")
    assert logged(shop, "--limit=3") == list("def")

    git = require_checkout(str(shop.path)).git
    spans = {("", second): "abcd", (first, third): "bcdef", (third, third): "", ("", ""): ""}
    for (old, new), actions in spans.items():
        assert [event["action"] for event in events.between(git, old, new)] == list(actions)


def test_an_event_about_several_tasks_is_in_the_log_of_each(shop):
    record(shop, "integrate", task="api", tasks=["api", "ui"])
    record(shop, "escalate", task="api", why="ui")
    assert logged(shop, "--task=ui", "--limit=1") == ["integrate"]
    assert logged(shop, "--task=api") == ["integrate", "escalate"]


def test_the_log_says_from_whom_a_started_task_came(shop):
    shop.tf("claim", "api", by="ana")
    shop.tf("handover", "api", "--to=cy", by="ana")
    shop.start("api", "cy")
    claim, start = shop.json("log", "--task=api")["events"][-2:]
    assert (claim["actor"], claim["from"], claim["how"]) == ("cy", "ana", "handed over")
    assert start["action"] == "start"
