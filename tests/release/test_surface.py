"""What a release has promised stays."""

import warnings

from tests.release.surface import SNAPSHOT, surface


def test_nothing_public_is_removed_or_changed():
    promised, present = set(SNAPSHOT.read_text(encoding="utf-8").splitlines()), set(surface())
    gone, new = ("\n".join(sorted(lines)) for lines in (promised - present, present - promised))
    assert not gone, f"Users rely on these, which are gone or changed:\n{gone}\n\nThese are new:\n{new}"
    if new:
        warnings.warn(f"The public surface has grown. Run bin/freeze to record:\n{new}", stacklevel=1)
