"""What a user calls: contexts, `compile`, programs and recipes. It joins the layers below."""
