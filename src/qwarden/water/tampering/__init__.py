"""How little it takes to move the route: the mathematics behind `water.audit`.

Let R be the route, and P the path that an attacker wants. Raising a place on P, or lowering one off it,
never helps. So an attack raises places off P and lowers places on it, until P is cheaper than its rivals:
R alone for a diversion, or every path that avoids Z to send the route through Z.

A bound counts a tie as a win for the attacker, and an attack must win outright.

The solver works to a tolerance, and its "optimal" and "infeasible" come with nothing to check. So its attacks are
tried before they are believed, and its bounds are kept apart from those that are proved.
"""
