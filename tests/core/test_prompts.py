"""What is kept of a prompt."""

import random
import string

import pytest

from taskfence.core.prompts import LABEL_LENGTH, first_words, words_after

WORDS = ["fix", "the", "login", "page", "and", "für", "API", "修复登录", "почини", "is", "what"]


@pytest.mark.parametrize(
    ("prompt", "label"),
    [
        ("Regenerate the API", "Regenerate the API"),
        ("Don't re-run it,\n  please!", "Don't re-run it please"),
        ("Add rate limiting to the checkout endpoint", "Add rate limiting to the checkout"),
        ("Fix the password reset form", "Fix the password"),
        ("Why is the token refused?", "Why is the token"),
        ("¿Puedes arreglar la página?", "Puedes arreglar la página"),
        ("Почини страницу входа", "Почини страницу входа"),
        ("लॉगिन पेज ठीक करो", "लॉगिन पेज ठीक करो"),
        ("أصلح صفحة الدخول", "أصلح صفحة الدخول"),
        ("用React写一个登录页面。", "用 React 写一个登录页面"),
        ("ログイン画面を直して" * 9, "ログイン画面を直して" * 4),
        ("แก้หน้าเข้าสู่ระบบ", "แก้หน้าเข้าสู่ระบบ"),
        ("sk-ant-api03-Zx81 call the API with this", "call the API with this"),
        ("Clone https://ana:swordfish@example.com/x and build", "Clone and build"),
        ("Mail ana@example.com the report", "Mail the report"),
        ("REGION=north make the build", "make the build"),
        ('Set DB="correct horse battery"', "Set"),
        ("Set DB = swordfish", "Set DB"),
        ("Run mysql -p swordfish now", "Run mysql now"),
        ("The password for it is correct horse", "The password"),
        ("Use swordfish as the password", "Use"),
        ("Try topsecret there", "Try"),
        ("Try 'swordfish' or 4711", "Try or"),
        ("Use apiKey: swordfish", "Use"),
        ("Use login: ana swordfish", "Use"),
        ("Das Passwort ist schwertfisch", "Das Passwort"),
        ("数据库密码是芝麻开门", "数据库密码"),
        ("Install\n-----BEGIN CERTIFICATE-----\nabba\n", "Install"),
        ("", ""),
    ],
)
def test_the_label(prompt, label):
    assert first_words(prompt) == label == first_words(label)


@pytest.mark.parametrize(
    ("earlier", "prompt", "label"),
    [
        ("Add a cart", "Now fix the search", "Now fix the search"),
        ("Add a cart", "修复登录", "修复登录"),
        ("Add a cart", "Yes, go ahead!", "Add a cart"),
        ("Add a cart", "继续", "Add a cart"),
        ("Add a cart", "swordfish", "Add a cart"),
        ("Add a cart", "4711", "Add a cart"),
        ("", "Refactor", "Refactor"),
        ("", "taskfence: your uncommitted work is gone", ""),
    ],
)
def test_a_conversation_goes_by_its_latest_real_prompt(earlier, prompt, label):
    assert words_after(earlier, prompt) == label


def a_secret(rng):
    """The secret, and the words that a prompt has it in."""
    mixed = "".join(rng.choices(string.ascii_letters + string.digits, k=rng.randint(8, 60))) + "7"
    long = "".join(rng.choices(string.ascii_lowercase, k=rng.randint(16, 40)))
    plain = "".join(rng.choice("bdgkz") + rng.choice("aou") for _ in range(4))
    shapes = ("{}", "ghp_{}", "({})", "用{}登录", "{}.")
    named = (
        *("password {}", "Token: {}", "the key is {}", "--pass {}", "-p {}", "NAME={}", "N = {}"),
        *("N='a {} b'", "ftp://ana:{}@host", "{}@example.com", "{} is my password", "密码是{}"),
        *('{{"secret": "a {} b"}}', "пароль {}", "-----BEGIN X-----\n{}\n", "Bearer {}"),
    )
    secret, forms = rng.choice([(mixed, shapes), (long, shapes), (plain, named), (plain, named)])
    return secret, rng.choice(forms).format(secret)


@pytest.mark.parametrize("seed", range(3))
def test_no_secret_is_kept_and_a_label_is_its_own_label(seed):
    rng = random.Random(seed)
    for _ in range(300):
        secret, phrase = a_secret(rng)
        words = rng.choices(WORDS, k=rng.randint(0, 8))
        words.insert(rng.randint(0, len(words)), phrase)
        label = first_words(rng.choice(" \n\t").join(words))
        assert secret[:5] not in label and secret[-5:] not in label, words
        assert len(label) <= LABEL_LENGTH and first_words(label) == label, words


@pytest.mark.parametrize("seed", range(3))
def test_any_text_gives_a_printable_label_that_is_its_own(seed):
    rng = random.Random(seed)
    pieces = [*WORDS, *"   -='\".:(。\0\x1b\u0301\udc80é7키", "key", "密码", "Key"]
    for _ in range(400):
        prompt = "".join(rng.choices(pieces, k=rng.randint(0, 20)))
        label = first_words(prompt)
        assert label.isprintable() and '"' not in label and first_words(label) == label, prompt
