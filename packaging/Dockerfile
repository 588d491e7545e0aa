# A worker image for a Kubernetes runner. It takes the daemon's own binary, since versions must match:
#
#   mkdir image && cp "$(command -v octodeck)" image/
#   docker build --file packaging/Dockerfile --tag example/octodeck-worker image
#
# Add what your project's setup and check need. Logins belong in a Secret, never in the image.
FROM node:22-trixie-slim

ARG AGENT_PACKAGES="@anthropic-ai/claude-code"

RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git procps \
    && rm -rf /var/lib/apt/lists/* \
    && npm install --global $AGENT_PACKAGES \
    && npm cache clean --force

COPY octodeck /usr/local/bin/octodeck

# The image's `node` user, by number so that Kubernetes can tell that it is not root.
USER 1000
ENV HOME=/home/node LANG=C.UTF-8

# Each pod starts afresh, so Claude Code would show its first-run questions every time.
RUN echo '{"hasCompletedOnboarding": true, "projects": {"/workspace/project": {"hasTrustDialogAccepted": true}}}' \
    > "$HOME/.claude.json"

CMD ["octodeck", "outpost", "keep"]
