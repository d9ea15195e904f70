"""A --via driver on SQLite that crashes, hangs or interrupts planlab if the query contains a marker literal."""
import json
import os
import signal
import sqlite3
import subprocess
import sys
import time

child = subprocess.Popen(["sleep", "600"], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
with open("pids", "a") as pids:
    print(os.getpid(), child.pid, file=pids)

db = sqlite3.connect(":memory:", isolation_level=None)
for line in sys.stdin:
    sql = json.loads(line)["sql"]
    if "'crash'" in sql:
        os._exit(1)
    if "'interrupt'" in sql:
        os.kill(int(os.environ["PLANLAB_PID"]), signal.SIGINT)
    if "'hang'" in sql or "'interrupt'" in sql:
        time.sleep(600)
    try:
        reply = {"result": db.execute(sql).fetchall()}
    except sqlite3.Error as error:
        reply = {"err": str(error)}
    print(json.dumps(reply), flush=True)
