# Any image with Node 20.19 or later, npm and a shell will do.
ARG BASE_IMAGE=node:24-slim

# The build gives only JavaScript, so an image for another processor needs no emulator.
FROM --platform=$BUILDPLATFORM ${BASE_IMAGE} AS build
WORKDIR /app
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts --no-audit --no-fund
COPY tsconfig.json ./
COPY scripts/build.ts scripts/
COPY schemas/policy.json schemas/
COPY src src
RUN node --import tsx scripts/build.ts
# Without --omit=optional, TypeScript would stay, as an optional peer of a dependency.
RUN npm prune --omit=dev --omit=optional --ignore-scripts --no-audit --no-fund

FROM ${BASE_IMAGE}
ENV NODE_ENV=production
WORKDIR /app
# Owned by root and readable by all, so that any UID can run it and none can change it.
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
COPY package.json LICENSE ./
COPY policies policies
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 8443
ENTRYPOINT ["node", "/app/dist/statusgate.cjs"]
CMD ["serve", "--host=0.0.0.0"]
