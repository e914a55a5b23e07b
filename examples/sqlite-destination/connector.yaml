connections:
  demo:
    source: { type: sprout-demo, config: { start_date: 2026-01-01 } } # invented data
    destination:
      type: ./destination.ts
      config: { path: warehouse.sqlite }
