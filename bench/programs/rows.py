"""What python3 runs: imports, then JSON, regular expressions and sorting."""

import json
import re
import time
from operator import itemgetter

while time.process_time() < 2:
    rows = [{"n": n, "text": re.sub("[aeiou]", "", f"profile {n}")} for n in range(500)]
    sorted(json.loads(json.dumps(rows)), key=itemgetter("text"))
