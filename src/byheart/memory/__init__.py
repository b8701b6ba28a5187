"""The rules: what each operation does, for any caller and through any adapter."""
