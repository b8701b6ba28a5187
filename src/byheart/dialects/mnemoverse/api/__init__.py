"""The replies of Mnemoverse's REST routes. Call these inside `offers.guarded`."""
