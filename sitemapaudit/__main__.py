from sitemapaudit.cli.app import main

main()
