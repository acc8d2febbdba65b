"""The airway tree by tube filters, fuzzy connectedness and a support vector machine."""
