"""The page that a person sees in place of showtell's. It can load nothing: that is refused too."""

import base64
import hashlib
import html

_STYLE = (
    "html{color-scheme:light dark;font:18px/1.45 system-ui,sans-serif}"
    "body{max-width:28em;margin:12vh auto;padding:0 20px}"
    "input,button{box-sizing:border-box;width:100%;min-height:48px;margin-top:8px;font:inherit}"
)
STYLE_SOURCE = f"'sha256-{base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()}'"
"""How a Content Security Policy allows that style."""

_TOKEN_FORM = """<form action="/">
<label>Or paste what follows “token=” in that link
<input name="token" autocomplete="off" autocapitalize="none" spellcheck="false" required></label>
<button>Open</button>
</form>"""


def refusal_page(reason: str, *, asks_for_token: bool) -> str:
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>showtell is locked</title>
<style>{_STYLE}</style>
<h1>showtell is locked</h1>
<p>{html.escape(reason)}</p>
{_TOKEN_FORM if asks_for_token else ""}
</html>"""
