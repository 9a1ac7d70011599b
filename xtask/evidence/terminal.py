"""What a terminal would show once the output has ended."""

import re

# A change of colour or style: `ESC[1;31m`.
_COLOUR = re.compile(r"\x1b\[[0-9;:]*m")
# One of: a command such as `ESC[2K`; a sequence that shows nothing, such as the title `ESC]0;a
# BEL`; a single control character; or a run of text.
_TOKEN = re.compile(
    r"\x1b\[(?P<numbers>[0-?]{0,64})[ -/]{0,8}(?P<action>[@-~])"
    r"|(?P<ignored>\x1b[]P^_][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[()][A-Z0-9]|\x1b[=>78c])"
    r"|[\r\n\b\x1b]|[^\r\n\b\x1b]+"
)
_FURTHEST_MOVE = 500


def without_colour(text: str) -> str:
    return _COLOUR.sub("", text) if "\x1b" in text else text


def settle(text: str) -> str:
    """Plays carriage returns, backspaces, erasures and cursor moves."""
    text = text.replace("\r\n", "\n")
    if not ("\r" in text or "\b" in text or "\x1b" in text):
        return text
    screen = _Screen()
    for token in _TOKEN.finditer(text):
        if token["action"]:
            screen.act(token["action"], token["numbers"])
        elif not token["ignored"]:
            screen.write(token[0])
    return screen.text()


class _Screen:
    """The rows of a terminal and its cursor. `_cells` is the row that the cursor is in."""

    def __init__(self) -> None:
        self._rows = [""]
        self._row = self._column = 0
        self._cells: list[str] = []

    def write(self, text: str) -> None:
        if text == "\n":
            self._go_to(self._row + 1)
            self._column = 0
        elif text in ("\r", "\b"):
            self._column = max(0, self._column - 1) if text == "\b" else 0
        else:
            self._cells += " " * (self._column - len(self._cells))
            self._cells[self._column : self._column + len(text)] = text
            self._column += len(text)

    def act(self, action: str, numbers: str) -> None:
        """Plays `ESC[<numbers><action>`: A to G move the cursor, and J and K erase."""
        number = min(int(numbers), _FURTHEST_MOVE) if numbers.isdigit() else 0
        steps = number or 1
        if action in "AF":
            self._go_to(max(0, self._row - steps))
        elif action in "BE":
            self._go_to(min(len(self._rows) - 1, self._row + steps))
        elif action in "CD":
            furthest = len(self._cells) + _FURTHEST_MOVE
            moved = self._column + (steps if action == "C" else -steps)
            self._column = max(0, min(moved, furthest))
        elif action in "KJ" and number == 0:
            del self._cells[self._column :]
            if action == "J":
                del self._rows[self._row + 1 :]
        elif action == "K":
            cleared = self._column + 1 if number == 1 else len(self._cells)
            self._cells[:cleared] = " " * min(cleared, len(self._cells))
        if action in "EFG":
            self._column = steps - 1 if action == "G" else 0

    def text(self) -> str:
        self._go_to(self._row)
        return "\n".join(self._rows)

    def _go_to(self, row: int) -> None:
        self._rows[self._row] = "".join(self._cells)
        if row == len(self._rows):
            self._rows.append("")
        self._row, self._cells = row, list(self._rows[row])
