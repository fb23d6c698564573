# Debian, not Alpine: Temporal's native core needs glibc.
FROM node:24.11.1-bookworm-slim AS base
# That core reads the system's root certificates, which the slim image lacks.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
WORKDIR /app

FROM base AS build
# better-sqlite3 is compiled where it has no ready binary.
RUN apt-get update && apt-get install -y --no-install-recommends python3 make g++
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund && npm rebuild better-sqlite3
COPY . .
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM base
ENV NODE_ENV=production HTTP_HOST=0.0.0.0
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
# /data is the only place that the process may write to: mount it for a SQLite ledger.
RUN chmod +x dist/workers/cli/main.js && ln -s /app/dist/workers/cli/main.js /usr/local/bin/wosk \
  && install -d -o node -g node /data
WORKDIR /data
# The image's "node" user, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 3000
ENTRYPOINT ["wosk"]
CMD ["worker"]
