web_workers: 8
