"""Pull requests on GitHub, Gitea and Forgejo. The only code that uses the network."""
