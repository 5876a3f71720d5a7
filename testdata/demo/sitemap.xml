<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>https://teashop.example/</loc><changefreq>weekly</changefreq></url>
<url><loc>https://teashop.example/about.html</loc></url>
<url><loc>https://teashop.example/wholesale.html</loc></url>
<url><loc>https://teashop.example/teas/</loc></url>
<url><loc>https://teashop.example/teas/green/</loc></url>
<url><loc>https://teashop.example/teas/black/</loc></url>
<url><loc>https://teashop.example/teas/green/sencha.html</loc></url>
<url><loc>https://teashop.example/teas/green/matcha.html</loc></url>
<url><loc>https://teashop.example/teas/green/gyokuro.html</loc></url>
<url><loc>https://teashop.example/teas/black/assam.html</loc></url>
<url><loc>https://teashop.example/teas/black/darjeeling.html</loc></url>
<url><loc>https://teashop.example/guides/brewing.html</loc></url>
<url><loc>https://teashop.example/blog/</loc></url>
<url><loc>https://teashop.example/blog/first-flush.html</loc><lastmod>2026-04-02</lastmod></url>
<url><loc>https://teashop.example/blog/storing-tea.html</loc><lastmod>2026-01-15</lastmod></url>
<url><loc>https://teashop.example/offers/spring-sale.html</loc><lastmod>2026-03-01</lastmod><changefreq>yearly</changefreq></url>
<url><loc>https://teashop.example/gifts/</loc></url>
<url><loc>https://teashop.example/gifts/tasting-box.html</loc></url>
</urlset>
