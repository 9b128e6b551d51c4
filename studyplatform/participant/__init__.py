"""The pages that participants see. A participant is the token in the address: there is no cookie or login."""
