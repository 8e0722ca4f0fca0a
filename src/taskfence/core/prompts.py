"""The few words of a prompt that tell conversations apart, and none that could be a secret.

A label is stored, and is shown to other vendors' models. So only plain words are let through, and
the label ends where a prompt speaks of a secret, since a password may be plain words too.
"""

from __future__ import annotations

from taskfence.core.text import composed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

LABEL_LENGTH = 40
_MOST_READ, _LONGEST_READ = 60, 200  # Of a prompt's words, and of each word's characters.
_LONGEST_WORD, _LONGEST_ACRONYM, _MOST_CONSONANTS = 15, 6, 4
_OPENING, _CLOSING = "(¿¡", ".,;:!?)…।؟،"
_FULL_WIDTH_STOPS = dict.fromkeys(map(ord, "、。\uff0c\uff01\uff1f\uff1a\uff1b\u200c"), " ")
# Thai to Myanmar, Khmer, kana, Chinese and Hangul, whose letters run on into Latin words.
_RUN_ON_SCRIPTS = (
    ("\u0e00", "\u109f"),
    ("\u1780", "\u17ff"),
    ("\u3005", "\u9fff"),
    ("\uac00", "\ud7af"),
)

# Names for a secret. The first kind counts inside another word too, as in `DB_PASSWORD`.
_SECRET_STEMS = (
    *("password", "passwort", "passwd", "passphrase", "passcode", "passkey", "secret", "token"),
    *("credential", "apikey", "bearer", "authorization", "cookie", "mnemonic", "kennwort"),
    *("schlüssel", "wachtwoord", "sleutel", "lösenord", "passord", "adgangskode", "salasana"),
    *("contraseña", "contrasena", "segredo", "segreto", "hasło", "hasłem", "heslo", "jelszó"),
    *("şifre", "anahtar", "пароль", "парол", "ключ", "токен", "секрет", "κωδικ", "סיסמ"),
    *("مرور", "مفتاح", "رمز", "पासवर्ड", "कुंजी", "टोकन", "รหัส", "密码", "密碼", "密钥", "秘钥"),
    *("金鑰", "口令", "令牌", "パスワード", "トークン", "キー", "暗証", "鍵", "비밀번호", "비번"),
    *("암호", "토큰", "패스워드"),
)
_SECRET_WORDS = (
    *("key", "keys", "pass", "pw", "pwd", "psk", "pin", "otp", "pat", "creds", "seed", "passe"),
    *("mdp", "clé", "clef", "jeton", "clave", "senha", "chave", "chiave", "klucz", "parola"),
    *("sandi", "khẩu", "السر", "키", "키는", "passwords", "secrets", "tokens", "credentials"),
)
_FIELD_NAMES = ("login:", "auth:", "user:", "username:", "code:", "phrase:")
# In "swordfish is the password" the secret comes first. In "where is the password" it does not.
_LINKS = ("is", "as", "for", "ist", "als", "est", "comme", "es", "é", "como", "это", "как")
_PRONOUNS = ("what", "why", "where", "which", "how", "here", "there", "this", "that", "it")

# A prompt of nothing but these only answers the agent.
_REPLIES = (
    *("yes", "yeah", "yep", "no", "ok", "okay", "sure", "please", "thanks", "thank", "you"),
    *("go", "on", "ahead", "continue", "proceed", "keep", "going", "do", "it", "that", "try"),
    *("again", "looks", "sounds", "good", "great", "好的", "继续", "はい", "続けて"),
)
_OUR_OWN = "taskfence:"  # Some clients hand a hook's words to the model as a prompt.


def words_after(earlier: str, prompt: str) -> str:
    """What a conversation goes by after a prompt. A mere reply leaves it the `earlier` words.

    One word alone is a reply too, and may be the password that the agent has asked for.
    """
    if prompt.lstrip().startswith(_OUR_OWN):
        return earlier
    words = first_words(prompt)
    is_one_word = " " not in words and not any(map(_runs_on, words))
    is_reply = all(each in _REPLIES for each in words.lower().split())
    return earlier if is_reply or (earlier and is_one_word) else words


def first_words(prompt: str) -> str:
    """At most `LABEL_LENGTH` characters, and perhaps none. Given its own result, it returns it."""
    kept: list[str] = []
    for word in _words(prompt):
        if _names_a_secret(word):
            kept = _before_its_value([*kept, _name_in(word)])
            break
        if _is_plain(bare := _bare(word)):
            kept.append(bare)
    label = ""
    for word in filter(None, kept):
        if len(label) + len(word) > LABEL_LENGTH:
            return (label or word[:LABEL_LENGTH]).rstrip()
        label += f"{word} "
    return label.rstrip()


def _words(prompt: str) -> Iterator[str]:
    """Less the values of options and variables, and all from a PEM block on."""
    previous = ""
    for typed in prompt.split(None, _MOST_READ)[:_MOST_READ]:
        for word in composed(typed[:_LONGEST_READ]).translate(_FULL_WIDTH_STOPS).split():
            name, equals, value = word.partition("=")
            if word.startswith("-----") or (equals and not (name and value[:1].isalnum())):
                return  # There is no telling where this value ends.
            if previous.startswith("-") and previous != "-":
                yield f"{previous}={word}"  # As one word with its option, it is not plain.
            else:
                yield from _split_by_script(word)
            previous = word


def _split_by_script(word: str) -> Iterator[str]:
    """The runs of one word. From the first that is not plain, the rest stays in one piece."""
    start, scripts = 0, [] if word.isascii() else list(map(_runs_on, word))
    for end in range(1, len(scripts)):
        if scripts[end] != scripts[end - 1]:
            if not _is_plain(word[start:end]):
                break
            yield word[start:end]
            start = end
    yield word[start:]


def _runs_on(letter: str) -> bool:
    return not letter.isascii() and any(low <= letter <= high for low, high in _RUN_ON_SCRIPTS)


def _bare(word: str) -> str:
    return word.lstrip(_OPENING).rstrip(_CLOSING)


def _is_plain(word: str) -> bool:
    """Letters only, spelled as words are. One apostrophe or hyphen may join two such words."""
    if not word.isascii() and any(map(_runs_on, word)):
        return all(map(_runs_on, word)) and _is_letters(word)
    parts = word.replace("\u2019", "-").replace("'", "-").split("-")
    return len(word) <= _LONGEST_WORD and len(parts) <= 2 and all(map(_is_spelled_plainly, parts))


def _is_letters(word: str) -> bool:
    # Unlike `isalpha`, this lets the vowel signs of Hindi or Thai through.
    return f"a{word}".isidentifier() and not any(each.isdigit() or each == "_" for each in word)


def _is_spelled_plainly(word: str) -> bool:
    if not word or not _is_letters(word):
        return False
    if word[1:] != word[1:].lower():
        return word.isupper() and len(word) <= _LONGEST_ACRONYM
    shape = "".join("c" if each in "bcdfghjklmnpqrstvwxz" else "v" for each in word.lower())
    return "c" * (_MOST_CONSONANTS + 1) not in shape


def _names_a_secret(word: str) -> bool:
    lower = word.lower()
    parts = "".join(each if each.isalpha() else " " for each in lower).split()
    return (
        lower in _FIELD_NAMES
        or word.rstrip(_CLOSING).endswith("Key")
        or any(part in _SECRET_WORDS for part in parts)
        or any(map(lower.__contains__, _SECRET_STEMS))
    )


def _name_in(word: str) -> str:
    """What may be shown of a word that names a secret. `topsecret` may well be one itself."""
    bare = _bare(word)
    if not _is_plain(bare):
        return ""
    if _runs_on(bare[0]):
        ends = [bare.index(stem) + len(stem) for stem in _SECRET_STEMS if stem in bare]
        return bare[: min(ends, default=len(bare))]
    return bare if bare.lower() in (*_SECRET_STEMS, *_SECRET_WORDS) else ""


def _before_its_value(words: list[str]) -> list[str]:
    """The last of `words` names a secret."""
    for at in range(max(len(words) - 4, 1), len(words) - 1):
        if words[at].lower() in _LINKS and words[at - 1].lower() not in _PRONOUNS:
            return words[: at - 1]
    return words
