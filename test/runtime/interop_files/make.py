"""`make.py NAME` has a library write the folder of that name. It imports `bench`.

For a release of OpenFHE other than the installed one, put its unpacked wheel on PYTHONPATH too.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from bench.libraries import Peer

_OPENFHE = {"RingDim": 16, "SecurityLevel": "HEStd_NotSet", "MultiplicativeDepth": 1}
_CKKS = {"scheme": "ckks", **_OPENFHE}
_SETTINGS = {
    "lattigo-6.2.0": {"LogN": 4, "LogQ": [50, 40, 40], "LogP": [50, 50], "LogDefaultScale": 40},
    "openfhe-1.6.1": _CKKS,
    "openfhe-1.6.1-bgv": {"scheme": "bgv", "PlaintextModulus": 257, **_OPENFHE},
    "openfhe-1.5.1": _CKKS | {"bootstraps": [8, 4]},
    "openfhe-1.4.2": _CKKS | {"bootstraps": [8, 4]},
    "openfhe-1.3.1": _CKKS,
    "openfhe-1.2.3": _CKKS | {"conjugates": False},
}
_KEPT = ("parameters", "context", "relin", "rotations", "keys", "first-rotation")

if __name__ == "__main__":
    (name,) = sys.argv[1:]
    (target := Path(__file__).parent / name).mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        peer = Peer(name.partition("-")[0], Path(folder), steps=[1], **_SETTINGS[name])
        (target / "ciphertext.bin").write_bytes(bytes(peer.encrypt(range(8))))
        peer.close()
        for path in Path(folder).glob("*.bin"):
            if path.stem in _KEPT:
                shutil.copyfile(path, target / path.name)
