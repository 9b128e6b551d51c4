"""A tree as nested lists of "if", "otherwise if" and "otherwise", which is how prose and programs put it."""

from dataclasses import dataclass

from explainers.trees.model import Leaf, Node, Test, Tree

# Alternatives, of which one must hold. Each is tests that must all hold.
Condition = tuple[tuple[Test, ...], ...]


@dataclass(frozen=True)
class Rules:
    """The first clause whose condition holds decides."""

    clauses: tuple[tuple[Condition, "Body"], ...]
    otherwise: "Body"


Body = Leaf | Rules


def rules_of(tree: Tree, merge: bool = False) -> Body:
    """The reachable part of the tree. With `merge`, branches that end alike are said once, with "and" or "or"."""

    def convert(node: Node) -> Body:
        if isinstance(node, Leaf):
            return node
        test, yes, no = node.test, convert(node.yes), convert(node.no)
        if merge:
            if yes == no:
                return yes
            if isinstance(no, Rules) and no.clauses[0][1] == yes:
                return Rules(((((test,), *no.clauses[0][0]), yes), *no.clauses[1:]), no.otherwise)
            if merged := joined(test, yes, no) or joined(opposite(test), no, yes):
                return merged
        return before((test,), yes, no)

    def joined(test: Test, inner: Body, rest: Body) -> Rules | None:
        """Turns `if a: (if b: x, otherwise y), otherwise y` into `if a and b: x, otherwise y`."""
        if not isinstance(inner, Rules) or len(inner.clauses) > 1 or len(inner.clauses[0][0]) > 1:
            return None
        [((tests,), body)] = inner.clauses
        if inner.otherwise == rest:
            return before(tightest(test, *tests), body, rest)
        if body == rest and len(tests) == 1:
            return before(tightest(test, opposite(tests[0])), inner.otherwise, rest)
        return None

    def before(tests: tuple[Test, ...], body: Body, rest: Body) -> Rules:
        if isinstance(rest, Rules):
            return Rules((((tests,), body), *rest.clauses), rest.otherwise)
        return Rules((((tests,), body),), rest)

    def opposite(test: Test) -> Test:
        return tree.by_name[test.feature].opposite(test)

    def tightest(*tests: Test) -> tuple[Test, ...]:
        bounds: dict[str, tuple[Test, ...]] = {}
        for test in tests:
            bounds[test.feature] = tree.by_name[test.feature].narrow(bounds.get(test.feature, ()), test) or ()
        return sum(bounds.values(), ())

    return convert(tree.pruned.root)
