locals {
  thresholds = {
    cpu  = 80
    disk = 85
  }
}

resource "terraform_data" "alert" {
  for_each = local.threshold

  input = {
    metric    = each.key
    above_pct = each.value
  }
}
