"""What has the shape of a secret and is none: stock logins, published samples and prose."""

import base64
import re
from contextlib import suppress

# A part of each key that a vendor prints in its documentation or ships in an emulator.
_PUBLISHED = (
    "EXAMPLE",  # AWS, and many after it
    *("4eC39HqLyjWDarjtT1zdp7dc", "BQokikJOvBiI2HlWgH4olfQ2"),  # Stripe
    "16C7e42F292c6912E7710c838347Ae178B4a",  # GitHub
    *("SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV", "KMUFsIDTnFmyG3nMiGM6H9FNFUROf3wh7S"),  # jwt.io
    "eyJpc3MiOiJzdXBhYmFzZS1kZW1v",  # Supabase's local stack
    *("Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1", "C2y6yDjf5/R+ob0N8A7Cgv30VRDJIWEH"),  # Azure's emulators
    "QWxhZGRpbjpvcGVuIHNlc2FtZQ",  # RFC 7617
    "T00000000/B00000000",  # Slack
)
# Other test cards repeat themselves, as 4242 4242 4242 4242 does.
_TEST_CARDS = (
    *("378282246310005", "371449635398431", "378734493671000", "30569309025904"),
    *("3056930009020004", "36227206271667", "3566002020360505", "3530111333300000"),
    *("6011000990139424", "5200828282828210", "2223003122003222", "4444333322221111"),
)
_STOCK_PASSWORD = re.compile(
    r"(?:(?:my|your|the|some|db|user|test|dev|local|dummy|fake|sample|secure|strong)[-_]?)?"
    r"(?:(?:secret[-_]?)?pass(?:w(?:or)?d)?|pwd?|secret|token|(?:api[-_]?)?key)(?:[-_]here)?"
    r"|postgres|mysql|mariadb|mongo|redis|guest|admin|root|user|test|dev|demo|p|x|bar"
    r"|x-oauth-basic",
    re.I,
)
_WORDED_PASSWORD = re.compile(r"[a-z_-]*pass(?:word)?")
_LOCAL_HOST = re.compile(
    r"@(?:[\w-]+|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|host\.docker\.internal)(?![\w-]|\.\w)"
)
_TERM = (
    r"(?:aes|rsa|sha|md|hmac|hs|rs|es|ed|x|utf|iso|rfc|fips|tls|oauth|base|pbkdf|argon|blake"
    r"|x?chacha|poly|pkcs#?|ntlmv)-?\d{1,5}[a-z]{0,2}|[23m]fa|e2ee?|1password"
    r"|\d{1,4}-?(?:char(?:acter)?|byte|bit|digit)s?"
)
_NAME = re.compile(rf"(?<![a-z\d])(?:{_TERM})(?![a-z\d])", re.I)
_PROPERTY = re.compile(
    r"[- ](?:(?:en|de)crypted|hashed|encoded|protected|derived|salted|based|compliant)\b"
)


def is_harmless(value: str, before: str, after: str) -> bool:
    """`before` and `after` are the text around it."""
    if any(part in value for part in _PUBLISHED) or re.search(r"(?i)x{8}", value):
        return True
    if _is_technical(value.rstrip(".*)")):
        return True
    if before.endswith(":") and after.startswith("@"):
        user = before[:-1].rpartition("/")[2]
        return _is_stock_login(user, value) or bool(_LOCAL_HOST.match(after) and _is_worded(value))
    # "The password is Twofish-256 encrypted" says what it is like.
    if before.endswith(" is ") and (name := re.match(r"[A-Z][A-Za-z]*-?\d{1,3}\b", value)):
        return bool(_PROPERTY.match(value[name.end() :] + after))
    if before.lower().endswith("basic "):
        with suppress(ValueError):
            user, _, password = base64.b64decode(value + "==").decode().partition(":")
            return _is_stock_login(user, password)
    return False


def _is_technical(value: str) -> bool:
    """Whether it is the name of a cipher or an encoding, perhaps joined with plain words."""
    rest, names = _NAME.subn("", value)
    parts = re.split(r"[-/+]", rest)
    return bool(names) and all(re.fullmatch(r"[a-z]*|[A-Z]{1,6}|\d{1,4}", part) for part in parts)


def _is_stock_login(user: str, password: str) -> bool:
    return bool(_STOCK_PASSWORD.fullmatch(password)) or (password == user and user.isalpha())


def _is_worded(password: str) -> bool:
    """As `shop_password` or `postgres123`, which a development database has."""
    stem = password.removesuffix("123")
    return bool(_WORDED_PASSWORD.fullmatch(password) or _STOCK_PASSWORD.fullmatch(stem))


def is_test_card(digits: str) -> bool:
    repeats = len(set(digits)) <= 3 or re.search(r"(\d)\1{5}|^400000", digits)
    return bool(repeats) or digits in _TEST_CARDS
