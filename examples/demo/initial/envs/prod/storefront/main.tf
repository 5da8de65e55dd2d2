module "storefront" {
  source   = "../../../modules/service"
  image    = "shop/storefront:2.3.1"
  replicas = 3

  environment = {
    CURRENCY  = "EUR"
    LOG_LEVEL = "info"
  }
}

output "url" {
  value = module.storefront.url
}
