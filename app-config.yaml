# The portal that scripts/start serves. app-config.demo.yaml adds what belongs to one data folder.
app:
  title: Strata
  baseUrl: http://localhost:${STRATA_PORT:-7007}
  packages: all
  disableStaticFallbackCache: true
  routes:
    bindings:
      catalog.createComponent: false
  extensions:
    - app/routes:
        config:
          redirects:
            - { from: /, to: /strata }

organization:
  name: Strata

backend:
  baseUrl: http://localhost:${STRATA_PORT:-7007}
  listen:
    host: 127.0.0.1
    port: ${STRATA_PORT:-7007}
  csp:
    connect-src: ["'self'"]
    upgrade-insecure-requests: false

# One process needs no bus between replicas.
events:
  useEventBus: never

permission:
  enabled: true

catalog:
  rules:
    - allow: [Component, System, Resource, Location, User, Group]
