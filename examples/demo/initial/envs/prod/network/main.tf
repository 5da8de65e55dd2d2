module "network" {
  source = "../../../modules/network"
  cidr   = "10.20.0.0/16"
  zones  = ["a", "b", "c"]
}

output "network_id" {
  value = module.network.id
}

output "subnets" {
  value = module.network.subnets
}
