"""A specimen breaks, and the test goes on

REFORM's third study: a particle filter finds the new stiffness, and the controller retunes itself.
"""

import shakeloop as sl

result = sl.reform.diagram(study=3, case=4).run(until=15)
print(sl.reform.evaluate(result))
sl.reform.plot(result, "reform_study.png")
