"""Plant a user's own file and bucket in a lab that is up: python -m tests.support.belongings LAB_FILE"""

import sys

from tests.lab import Lab
from tests.support.labs import UsersStore

# Named like the campaign's own files.
FILE, CONTENT = "/mnt/disk1/dd.data", "the user's own"

if __name__ == "__main__":
    lab = Lab.attach(sys.argv[1])
    for host in ("a", "b", "c"):
        lab.path(host, FILE).write_text(CONTENT)
    UsersStore(lab, "store").start().put("users-own", "precious")
