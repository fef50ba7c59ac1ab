import os
from typing import Any, final

# Models and jobs

@final
class Model:
    @staticmethod
    def load(path: str | os.PathLike[str]) -> Model: ...
    def facts(self) -> dict[str, Any]: ...

# Agents

# Looking ahead

# Monitors
