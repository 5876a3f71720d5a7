<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<title>The Tea Shop</title>
<id>https://teashop.example/blog/</id>
<updated>2026-04-02T09:00:00Z</updated>
<entry><title>The first flush is here</title><id>https://teashop.example/blog/first-flush.html</id><link href="https://teashop.example/blog/first-flush.html"/><updated>2026-04-02T09:00:00Z</updated></entry>
<entry><title>Storing tea</title><id>https://teashop.example/blog/storing-tea.html</id><link href="https://teashop.example/blog/storing-tea.html"/><updated>2026-01-15T09:00:00Z</updated></entry>
</feed>
