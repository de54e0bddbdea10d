"""An unstable test is stopped

The force comes back 20 ms late, where 8.7 ms is critical. The energy that this adds trips the stop.
"""

import shakeloop as sl

result = sl.reform.diagram(study=3, case=4, force_delay=0.02).run(until=9)
print(result.reports["stop"])
result.plot("force", "energy", "command", file="emergency_stop.png")
