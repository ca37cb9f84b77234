"""Makes a pattern and a fix of one change, by deciding which of its parts are holes.

What the change keeps becomes a hole. What it removes stays as it is, unless it is one of the file's
own names or a piece of text. The thing being called is what the rule is about, so it stays too.
"""

import re

from lorebook.guard.patterns import Rule
from lorebook.learn import conditions, variants
from lorebook.learn.model import NAMED_CONSTANT, Candidate
from lorebook.learn.names import Names, is_another_error, is_built_in
from lorebook.learn.trees import Hole, Node

_NOT_A_VALUE = re.compile(r"clause|keyword_argument|^pair$|splat|spread|suffix|^argument")
_CONSTANTS = ("None", "True", "False", "null", "nil", "true", "false", "undefined", "0", "1", '""', "''")
_DEPENDS_ON_ITS_PLACE = r"\b(?:const|final|val|await|defer|go)\b|<>|\?$"
_CLASS_NAME = r"(?:^|\.)[A-Z]\w*$"
_OPERATION = "binary|comparison|boolean"
_PATH = re.compile(r"[\w.$]+")


class Abstraction:
    def __init__(self, old: Node, new: Node, names: Names, literal: bool, second: Node | None = None) -> None:
        """With `literal`, only the names and expressions that the change keeps become holes.

        `second` is the statement after the old one, if the new one stands for both.
        """
        self.second = second
        self.old, self.new, self.names, self.literal = old, new, names, literal
        self.kept: dict[tuple[str, ...], list[Node]] = {}
        for node in (each for each in new.walk() if each.is_value):
            self.kept.setdefault(node.key, []).append(node)
        self.hole_names: dict[tuple[str, ...], str] = {}
        self.old_holes: list[Hole] = []
        self.new_holes: list[Hole] = []
        self.anchors: list[str] = []
        self.conditions: list[Rule] = []
        self.constraints: Rule = {}
        self.spine: list[Node] = []
        self.is_safe, self.has_open_label = True, False
        self.constant = ""
        self.initialised: list[str] = []
        self.brought_in: list[str] = []

    def candidate(self) -> Candidate | None:
        self._abstract(self.old)
        if self.second:
            self._abstract(self.second)
        self._substitute(self.new)
        pattern, fix = self.old.spelt(self.old_holes), self.new.spelt(self.new_holes)
        if re.fullmatch(r"\$+[A-Z]\w*", pattern) or pattern == fix:
            return None
        self.is_safe &= not self._depends_on_types(pattern, fix)
        self.conditions += conditions.not_empty(pattern, fix) + conditions.not_wrapped(self.old, self.new)
        following = self.second.spelt(self.old_holes) if self.second else ""
        self.conditions += [conditions.followed_by(self.old, following)] if following else []
        in_scope = {node.text for node in self.spine if node.is_free_name}
        return Candidate(
            self.old,
            self.new,
            pattern,
            fix,
            is_safe=self.is_safe and not following,  # a fix can replace only one statement
            anchors=tuple(self.anchors),
            conditions=tuple(self.conditions),
            constraints=self.constraints,
            wider=None if following or self.literal else self._wider(pattern),
            following=following,
            constant=self.constant,
            has_sample=any(map(self._is_sample, self.spine)),
            initialised=tuple(self.initialised),
            needs=tuple(name for name in dict.fromkeys(self.brought_in) if name not in in_scope),
        )

    def _is_sample(self, node: Node) -> bool:
        if node.is_literal:
            return node.key not in self.kept and node.text not in _CONSTANTS
        if not node.is_name or not node.is_value:
            return False
        is_named_api = node.is_callee or node.is_qualifier or "type" in node.kind or node.text[0].isupper()
        return self.names.is_local(node.text) or not (is_named_api or self.names.import_of(node.text))

    def _depends_on_types(self, pattern: str, fix: str) -> bool:
        """Whether the fix is right only for some operands or surroundings, which a pattern cannot see."""
        operation = r"\$A ?[^\w\s$]+ ?\$B"
        is_overloaded = self.old.language == "python" and re.fullmatch(operation, fix)
        is_bare_operator = (re.fullmatch(operation, pattern) or is_overloaded) and not self.constraints
        is_placed = re.search(_DEPENDS_ON_ITS_PLACE, fix) and not re.search(_DEPENDS_ON_ITS_PLACE, pattern)
        may_move_a_value = self.old.language == "rust" and set(self.new.key) < set(self.old.key)
        assumes_text = fix.endswith('= ""') and '""' not in pattern
        is_narrowed = is_another_error(pattern, fix)
        return bool(is_bare_operator or is_placed or may_move_a_value or assumes_text or is_narrowed)

    def _abstract(self, node: Node) -> None:
        if node is not self.old and self._is_hole(node):
            outer = node.parent if node.is_bracketed and node.parent is not self.old else None
            self._constrain(node, self._hole(node.key, (outer or node).start, (outer or node).end, "$")[1:])
            return
        self.spine.append(node)
        if (
            node.is_list
            and node.named
            and not self.literal
            and (self._kept_run(node) or self._lost_run(node))
        ):
            return
        if self._is_anchor(node):
            self.anchors.append(node.text)
        for child in node.children:
            self._abstract(child)

    def _hole(self, key: tuple[str, ...], start: int, end: int, dollars: str) -> str:
        round, letter = divmod(len(self.hole_names), 26)
        name = self.hole_names.setdefault(key, f"{dollars}{chr(ord('A') + letter)}{round or ''}")
        self.old_holes.append((start, end, name))
        return name

    def _constrain(self, node: Node, name: str) -> None:
        twins = self.kept.get(node.key, [])
        if node.is_callee and re.search(_CLASS_NAME, node.text):
            self.constraints[name] = {"regex": _CLASS_NAME}  # a class, as in the example, and no function
        is_lost_literal = not twins and not node.is_name and not node.children
        is_placed_literal = (node.is_literal or node.is_list) and self._may_need_a_literal(node)
        if is_lost_literal or is_placed_literal or any(twin.is_being_defined for twin in twins):
            self.constraints[name] = {"kind": node.kind}
        elif not twins and node.is_name and not node.is_member and not self.old.is_call:
            # A variable can be dropped where a call or a class could not.
            first = r"\w" if self.second else "[A-Z]" if node.text[0].isupper() else "[a-z_]"
            self.constraints[name] = {"regex": rf"^{first}\w*$"}
        elif (
            twins
            and node.is_deferred
            and not any(twin.is_deferred for twin in twins)
            and _PATH.fullmatch(node.text)
        ):
            # It is now worked out once and at once, which only a plain name is sure to bear.
            self.constraints[name] = {"regex": f"^{_PATH.pattern}$"}
        if self._names_a_member(node):
            self.constraints[name] = {"regex": r"""^["'][A-Za-z_]\w*["']$"""}
            self.hole_names[(node.text[1:-1],)] = f"${name}"
        if is_placed_literal and self._only_reorders:
            self.anchors += [node.kind, *(each.text for each in self.old.children if not each.raw.is_named())]
        if node.is_qualifier and node.parent and node.parent.is_callee:
            self.conditions += conditions.not_imported(name, node.language)
        if "declarator" in node.kind and any(child.text == "=" for child in node.children):
            self.initialised.append(name)
        self.is_safe &= bool(twins) or not self._is_respelt(node)

    def _may_need_a_literal(self, node: Node) -> bool:
        """Any value can be passed or assigned. In these places, the change may hold only for a literal."""
        is_moved_operand = self._only_reorders and bool(re.search(_OPERATION, self.old.kind))
        is_operand = self._is_last_operand(node) or (is_moved_operand and node.parent is self.old)
        return is_operand or node.key == self.new.key or node.is_qualifier or node.is_deferred

    @property
    def _only_reorders(self) -> bool:
        return sorted(self.old.key) == sorted(self.new.key)

    def _is_anchor(self, node: Node) -> bool:
        if node.children or node.text in tuple("()[]{},.:;="):
            return False
        is_dropped, is_word = node.text not in self.new.key, re.search(r"\w", node.text)
        if node.parent is self.old or (self.second and node.parent is self.second):
            return bool(is_word) or is_dropped
        return bool(is_word) and (node.raw.is_named() or is_dropped)

    def _is_hole(self, node: Node) -> bool:
        if node.is_label and not self.literal and self._is_respelt(node):
            self.has_open_label = True
            return True
        if not self.literal and self._names_a_member(node):
            return True
        if node.is_member and not self.literal and self._is_any_member(node):
            return True
        twins = self.kept.get(node.key, [])
        if node.is_value and node.key in self.hole_names:
            return True  # a name that was a variable a moment ago is no module
        if not node.is_value or _NOT_A_VALUE.search(node.kind) or self._is_subject(node, twins):
            return False
        if node.text in _CONSTANTS and node.parent and not node.parent.is_list:
            return False  # `x == None` is a rule about None
        if self._is_last_operand(node) and re.fullmatch(NAMED_CONSTANT, node.text):
            self.constant = node.text if twins else ""
            return False  # and `err == io.EOF` is one about that value, not about `==`
        if twins:
            return not self.literal or bool(node.children) or node.is_name
        if node.is_name or node.kind in ("self", "this"):
            return not self.literal and self.names.is_local(node.text)
        return not self.literal and "string" in node.kind and self._is_any_text(node)

    def _names_a_member(self, node: Node) -> bool:
        """A function's argument that comes back after a dot could have named any member."""
        twins = [each for each in self.new.walk() if each.is_member and each.text == node.text[1:-1]]
        if is_name := bool(twins) and "string" in node.kind and self.old.callee.isidentifier():
            self.kept[twins[0].key] = twins
        return is_name

    def _is_any_member(self, node: Node) -> bool:
        """`a && a.b` is about the repeated `a`, whichever field is read."""
        owner = node.parent
        name = self.hole_names.get(owner.children[0].key) if owner and not owner.is_callee else None
        twins = [each for each in self.new.walk() if each.is_member and each.key == node.key]
        if is_any := bool(twins) and [hole[2] for hole in self.old_holes].count(name or "") > 1:
            self.kept[node.key] = twins
        return is_any

    def _is_last_operand(self, node: Node) -> bool:
        is_operation = re.search(_OPERATION, self.old.kind)
        return bool(is_operation) and node is self.old.children[-1] and self.old.children[1].text != "%"

    def _is_any_text(self, node: Node) -> bool:
        """A message, or a text that comes back reworded. A word that just goes is what the rule is about."""
        is_reworded = any(
            "string" in each.kind and each.text not in self.old.text for each in self.new.walk()
        )
        if self._callee_changes:
            return is_reworded or " " in node.text
        return is_reworded and self.old.kind != self.new.kind

    def _is_respelt(self, node: Node) -> bool:
        """Whether a text comes back as a name or the other way round, which no fix can do."""
        word, leaves = node.text.strip("\"'"), (each for each in self.new.walk() if not each.children)
        return any(leaf.text.strip("\"'") == word and leaf.kind != node.kind for leaf in leaves)

    def _is_subject(self, node: Node, twins: list[Node]) -> bool:
        """What is called, or the module that it is called on, unless the change makes a plain value of it."""
        if not node.is_qualifier:
            return node.is_callee and (
                not twins or any(twin.is_callee or twin.is_qualifier for twin in twins)
            )
        if node.is_receiver:
            return False
        first = re.split("[.:]", node.text)[0]
        # Where only the arguments change, a method's name alone is too little to go by.
        is_all_there_is = self.old.is_call and not self._callee_changes and self.names.is_undeclared(first)
        is_module = re.fullmatch(r"[\w$.:]+", node.text) and (is_all_there_is or self.names.is_module(first))
        return bool(is_module) and (
            not twins or any(twin.is_qualifier and twin is not self.new for twin in twins)
        )

    @property
    def _callee_changes(self) -> bool:
        return self.old.is_call and self.old.callee != self.new.callee

    def _kept_run(self, node: Node) -> bool:
        """A list whose items all survive in order may have any number of them."""
        items = [each.key for each in node.named]
        for other in (each for each in self.new.walk() if each.is_list):
            keys, is_arguments = [each.key for each in other.named], "argument" in other.kind
            at = keys.index(items[0]) if items[0] in keys and not is_arguments else 0
            added = other.named[len(items) :] if is_arguments else []
            if keys[at : at + len(items)] == items and all(each.is_keyword for each in added):
                self.new_holes.append(
                    (other.named[at].start, other.named[at + len(items) - 1].end, self._run(node))
                )
                self.conditions += [conditions.lacks(keyword, node) for keyword in added]
                return True
        return False

    def _lost_run(self, node: Node) -> bool:
        """A call that is replaced with none of its plain arguments kept is wrong whatever they are."""
        is_plain = not any(each.key in self.kept or each.children for each in node.named)
        # `toBe(null)` became `toBeNull()` because of its argument.
        is_plain &= not any(each.text in _CONSTANTS and each.text.isalpha() for each in node.named)
        # A call on literals that gives way to a value was worked out, which says nothing of other calls.
        is_plain &= self.new.is_call or not any(each.is_literal for each in node.named)
        if is_lost := self._callee_changes and node.parent is self.old and is_plain:
            self._run(node)
            self.is_safe = False
        return is_lost

    def _run(self, node: Node) -> str:
        return self._hole(("run", *node.key), node.named[0].start, node.named[-1].end, "$$$")

    def _substitute(self, node: Node) -> None:
        if any(start <= node.start and node.end <= end for start, end, _ in self.new_holes):
            return
        if node.key in self.hole_names and node in self.kept.get(node.key, ()):
            self.new_holes.append((node.start, node.end, self.hole_names[node.key]))
            return
        self.is_safe &= not self._belongs_to_its_place(node)
        if node.is_free_name and not is_built_in(node.text, node.language):
            self.brought_in.append(node.text)
        for child in node.children:
            self._substitute(child)

    def _belongs_to_its_place(self, node: Node) -> bool:
        """A variable or a message that the person brought in, which other code will not have."""
        if not node.is_value or node.is_callee or node.text in (*self.anchors, *_CONSTANTS):
            return False
        if "string" in node.kind:
            return not (node.parent and node.parent.is_keyword)
        if node.is_qualifier and node.is_name and not self.names.is_bound(node.text):
            return False  # a module, which the fix will need in scope
        looks_local = node.text.islower() and not node.is_qualifier and node is not self.new
        return node.is_name and (looks_local or self.names.is_local(node.text))

    def _wider(self, pattern: str) -> Rule | None:
        is_open = self.has_open_label or variants.fixes_a_count(self.old, pattern, self.spine)
        if is_open and not variants.repeats_matter(self.old, self.new, self.spine, self.old_holes):
            return variants.shape(self.old, self.spine)
        return None
