import secrets

SESSION_CONFIGS = [{"name": "load", "app_sequence": ["load"], "num_demo_participants": 1}]
SESSION_CONFIG_DEFAULTS = {"real_world_currency_per_point": 1, "participation_fee": 0}
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "USD"
ADMIN_USERNAME = "admin"
ADMIN_PASSWORD = SECRET_KEY = secrets.token_hex()
