web_workers: 4
web_connections: 1024
web_sites:
  - {name: shop.example.com, port: 8081}
  - {name: blog.example.com, port: 8082}
