# The `errand` command, with no project in it: mount or copy one to /project. See docs/deploying.md.
# Temporal's worker needs glibc, so Alpine will not do.
FROM node:26-slim AS build
WORKDIR /opt/errand
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY . .
RUN node scripts/build.mjs && npm prune --omit=dev --ignore-scripts --no-audit --no-fund

FROM node:26-slim
# Temporal's worker checks TLS against the system's certificates, and the slim image has none.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/errand/package.json /opt/errand/
COPY --from=build /opt/errand/node_modules /opt/errand/node_modules
COPY --from=build /opt/errand/dist /opt/errand/dist
COPY --from=build /opt/errand/examples /opt/errand/examples
RUN ln -s /opt/errand/dist/cli/main.js /usr/local/bin/errand && install -d -o node -g node /project
ENV NODE_ENV=production
USER node
WORKDIR /project
ENTRYPOINT ["errand"]
CMD ["worker"]
