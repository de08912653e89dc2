name: local
targets:
  api: { type: http, url: "${env.API_URL}" }
  database: { type: postgres, url: "${env.DATABASE_URL}" }
