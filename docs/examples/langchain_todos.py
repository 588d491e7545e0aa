"""Shows a LangChain agent its live Octodeck list on every model call.

    agent = create_agent(model, tools, middleware=[SummarizationMiddleware(model), current_todos])

The block goes into the system prompt of one call and never into the history, so no summary can lose it
and no old copy piles up. Outside an Octodeck terminal there is no block.
"""

import subprocess

from langchain.agents.middleware import ModelRequest, dynamic_prompt


@dynamic_prompt
def current_todos(request: ModelRequest) -> str:
    block = subprocess.run(["octodeck", "todo", "current"], capture_output=True, text=True, check=True).stdout
    return "\n\n".join(part for part in (request.system_prompt, block.strip()) if part)
