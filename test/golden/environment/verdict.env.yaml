name: staging
targets:
  api:
    type: http
    url: localhost:3000
    headers: { X-Key: "${other.KEY}" }
  database: { type: postgress, url: "${env.DATABASE_URL}" }
  app: { type: http, url: "http://127.0.0.1:3000", secret: { PASSWORD: hunter2 } }
watchdog: { every: 15 }
